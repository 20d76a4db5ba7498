from . import columns as columns
from . import cutouts as cutouts
from . import diffusion as diffusion
from . import ink as ink
from . import shapes as shapes
from . import skeleton as skeleton
from . import strokes as strokes
from . import warping as warping
