"""Installing and uninstalling."""

from fastapi import APIRouter

router = APIRouter(tags=["Packages"])
