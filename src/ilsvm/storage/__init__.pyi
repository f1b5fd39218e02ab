from ._file import load_model as load_model
from ._file import read_model_file as read_model_file
from ._file import save_model as save_model
