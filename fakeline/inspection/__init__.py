"""`fakeline inspect`: what a stage has stored, as text and as a page of pictures. It only reads."""
