from harness import inventory
from harness.store import rewriting


def test_every_table_has_a_rule_that_fits_it(tmp_path):
    with rewriting.transaction(tmp_path / "botharness.db", 0) as tx:
        tables = tx.column(
            """SELECT name FROM pragma_table_list
               WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'"""
        )
        assert set(tables) == set(inventory.RULES)
        for table, rule in inventory.RULES.items():
            columns = tx.column("SELECT name FROM pragma_table_info(?)", table)
            assert set(rule.quoting) <= set(columns)
            assert bool(rule.quoting) == (rule.purge is inventory.Purge.SCRUBBED)
            assert not tx.rows(f"SELECT 1 FROM {table} WHERE {rule.of_bot or '?1'}", 0)
            assert not tx.rows(f"SELECT {rule.made_by}, {rule.made_at} FROM {table} LIMIT 0")
