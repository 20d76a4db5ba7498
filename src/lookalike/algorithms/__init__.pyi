from . import assignment as assignment
from . import copies as copies
from . import glyphs as glyphs
from . import kernels as kernels
from . import local as local
from . import matrices as matrices
from . import metrics as metrics
from . import vectors as vectors
