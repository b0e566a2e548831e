from render.conftest import checkout, desk
from validate.conftest import check, nobodys_settings

__all__ = ["check", "checkout", "desk", "nobodys_settings"]
