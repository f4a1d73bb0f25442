"""Everything an operator can set, each from a BELLPULL_* environment variable."""

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

KIB = 1024


class Limits(BaseModel):
    """The settings that scripts see, as `limits`."""

    request_limit: PositiveInt = 32 * KIB
    answer_limit: PositiveInt = 64 * KIB
    body_limit: PositiveInt = 128 * KIB
    page_limit: PositiveInt = 256_000
    catalog_limit: PositiveInt = 8 * KIB
    recipient_limit: PositiveInt = 500
    inbox_limit: PositiveInt = 10_000
    rate_limit: PositiveInt = 1_200
    lapse_limit: PositiveInt = 5
    join_code_limit: PositiveInt = 25


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(
        env_prefix="BELLPULL_", env_ignore_empty=True, hide_input_in_errors=True
    )

    redis_url: str | None = Field(None, repr=False)
    prefix: str = Field("bellpull", pattern=r"^[\w.-]+$")
    http_body_limit: PositiveInt = 1024 * KIB
    # Kept below what pydantic can still serialize.
    depth_limit: int = Field(64, ge=8, le=128)
    # Hints can be lost, so a parked call looks again this often anyway.
    recheck_seconds: PositiveFloat = 15
    # Lets the `clock` key shift the store's time. For tests only.
    test_clock: bool = False
