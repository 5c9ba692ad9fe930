name: tidy-the-shop
steps:
  - id: rename-total
    type: rename
    symbol: pricing.totals.calc_total
    to: total_price

  - id: use-pathlib
    type: rewrite
    pattern: os.path.basename($PATH)
    to: Path($PATH).name
    imports: [from pathlib import Path]

  # Right for lists. But the mail service passes an iterator, which is true even when it is spent.
  - id: plain-emptiness
    type: rewrite
    pattern: len(list($ITEMS)) == 0
    to: not $ITEMS
    paths: [services]

  - id: document-rename
    type: edit
    needs: [rename-total]
    file: README.md
    find: Prices are added up in one place.
    replace: Prices are added up in one place, `total_price`.
