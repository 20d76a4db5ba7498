from . import acsm as acsm
from . import divergences as divergences
from . import doubling as doubling
from . import eacsm as eacsm
from . import squares as squares
