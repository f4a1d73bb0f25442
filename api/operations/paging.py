"""The arguments of the owner's lists."""

from bellpull.api.fields import Cursor, PageSize
from bellpull.api.inputs import Input


class ByOffset(Input):
    offset: Cursor = 0
    limit: PageSize = 50
