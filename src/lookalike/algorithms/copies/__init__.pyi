from . import detail as detail
from . import framing as framing
from . import joins as joins
from . import misfit as misfit
from . import overlay as overlay
from . import pages as pages
from . import resampling as resampling
from . import residual as residual
