"""What only the Plugin Manager uses."""

from fastapi import APIRouter

router = APIRouter(tags=["Manager"])
