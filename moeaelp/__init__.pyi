from .commands.batch import batch as batch
from .commands.check import check as check
from .commands.compare import compare as compare
from .commands.compare import demo as demo
from .commands.constants import constants as constants
from .commands.evaluate import evaluate as evaluate
from .commands.fit import fit as fit
from .commands.plan import plan as plan
from .commands.plot import plot as plot
from .commands.predict import predict as predict
from .commands.report import report as report
from .commands.select import select as select
from .commands.simulate import simulate as simulate
from .commands.weighting_study import weighting_study as weighting_study
from .errors import InputError as InputError
from .errors import RunError as RunError
from .estimator import ParetoRegressor as ParetoRegressor
from .reporting import figures as figures
from .runs.run import Run as Run
from .runs.stored_runs import load_run as load_run
from .search.problem import ErrorProblem as ErrorProblem

__version__: str
