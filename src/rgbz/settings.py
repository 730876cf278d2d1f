"""The base of every group of settings.

Modules that define settings import nothing heavy, so that a mistyped key is reported at once.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Fraction = Annotated[float, Field(ge=0, le=1)]
Device = Annotated[
    Literal["auto", "cpu", "cuda"], BeforeValidator(lambda d: "cuda" if d == "gpu" else d)
]
Precision = Annotated[
    Literal["auto", "32", "32-true", "bf16", "bf16-mixed", "16", "16-mixed"], BeforeValidator(str)
]


class Settings(BaseModel):
    """Checked and immutable. A folder or a class may be called 2024, so numbers pass as text."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )
