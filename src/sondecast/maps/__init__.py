"""What every kind of map shares: its store, layers and pictures, and the work that fills them."""
