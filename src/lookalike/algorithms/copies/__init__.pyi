from . import joins as joins
from . import misfit as misfit
from . import overlay as overlay
from . import resampling as resampling
from . import residual as residual
