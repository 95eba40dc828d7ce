"""Methods that depart from the book to be quick on large models, and the choice among them."""
