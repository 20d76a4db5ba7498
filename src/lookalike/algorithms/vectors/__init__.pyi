from . import appearance as appearance
from . import colours as colours
from . import cosine as cosine
from . import shortlist as shortlist
from . import whitening as whitening
