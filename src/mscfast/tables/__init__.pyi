from .read import TableLike as TableLike
from .read import read_table as read_table
from .table import Table as Table
from .write import check_table_output as check_table_output
from .write import write_rows as write_rows
from .write import write_table as write_table
