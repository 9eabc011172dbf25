"""Plugins' own pages."""

from fastapi import APIRouter

router = APIRouter(tags=["Pages"])
