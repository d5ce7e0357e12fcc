"""Study files and detector cards: their schemas, and how they are read and written."""
