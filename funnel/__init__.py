"""How tasks flow through the gates, and who is thanked for them."""
