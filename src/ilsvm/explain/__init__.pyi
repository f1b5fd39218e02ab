from ._explain import explain_model as explain_model
from ._explanation import Explanation as Explanation
from ._reasons import explain_rows as explain_rows
