from . import alignment as alignment
from . import descriptors as descriptors
from . import ink as ink
from . import ranking as ranking
from . import scan as scan
from . import tiles as tiles
from . import word as word
