"""The sizes past which input is refused."""

MAX_VARIABLES = 5_000
MAX_STATES = 255
MAX_EXPERIMENTS = 5_000
MAX_ROWS = 20_000_000
MAX_CELLS = 1_000_000_000
MAX_SCATTER_BYTES = 10_000_000_000


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is too large, before any of it is read."""
    # Two of the columns may hold the experiments and the targets.
    if n_columns > MAX_VARIABLES + 2:
        raise ValueError(
            f"The data have {n_columns:,} columns, and the limit is {MAX_VARIABLES:,} variables. "
            "Select the columns to model, or transpose the table if its variables are in rows."
        )
    if n_rows > MAX_ROWS:
        raise ValueError(f"The data have {n_rows:,} rows, and the limit is {MAX_ROWS:,}. Use a sample of them.")
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"The data have {n_rows:,} rows of {n_columns:,} columns, and the limit is {MAX_CELLS:,} cells."
        )


def check_scatter(n_matrices: int, n_features: int) -> None:
    """Refuse continuous data whose scatter matrices would not fit in memory."""
    if (size := 8 * n_matrices * n_features**2) > MAX_SCATTER_BYTES:
        raise ValueError(
            f"{n_features:,} continuous variables and indicators, under {n_matrices:,} experiments or sets of targets, "
            f"need {size / 1e9:.0f} GB of statistics, and the limit is {MAX_SCATTER_BYTES / 1e9:.0f} GB. "
            "Select fewer variables, or bin them with Discretizer."
        )
