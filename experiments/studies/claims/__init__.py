"""What the paper says, without a table, of its prototypes and of U_E."""
