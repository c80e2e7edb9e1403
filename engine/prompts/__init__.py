"""Reading what a prompt says: its sentences, its tolerances and the liberties that it gives."""
