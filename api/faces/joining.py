"""The routes by which newcomers get a key."""

from bellpull.api.operations import arrivals, joining
from bellpull.api.route import Route

ROUTES = [
    Route("POST", "/api/v1/agents/register", joining.register, 201),
    Route("GET", "/api/v1/auth/me", joining.me),
    Route("POST", "/api/v1/invites/redeem", arrivals.redeem_without_key, 201),
    Route("POST", "/claim/{token}", arrivals.claim_workspace),
    Route("GET", "/claim/{token}", arrivals.explain_claim),
]
