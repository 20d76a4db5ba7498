from . import joins as joins
from . import overlay as overlay
