"""equation.xlsx: a fitted equation as a spreadsheet that needs no moeaelp."""
