"""Reflects the database at the URL given through SQLAlchemy, as Superset does, and prints what it sees."""

import sys

import sqlalchemy


def main(url: str) -> None:
    engine = sqlalchemy.create_engine(url.replace("postgres://", "postgresql://", 1))
    inspector = sqlalchemy.inspect(engine)
    print("schemas", [name for name in inspector.get_schema_names() if name != "cubist"], inspector.default_schema_name)
    print("views", inspector.get_view_names(), inspector.has_table("sales"), inspector.has_table("nothing"))
    for table in sorted(inspector.get_table_names()):
        print(table, inspector.get_table_comment(table), inspector.get_pk_constraint(table))
        print(inspector.get_foreign_keys(table), inspector.get_unique_constraints(table), inspector.get_indexes(table))
        for column in inspector.get_columns(table):
            print(" ", column)

    sales = sqlalchemy.Table("sales", sqlalchemy.MetaData(), autoload_with=engine)
    query = sqlalchemy.select(sales.c.channel, sqlalchemy.func.sum(sales.c.qty)).group_by(sales.c.channel).order_by(sales.c.channel)
    with engine.begin() as connection:
        connection.execute(sqlalchemy.text("SET LOCAL cubist.pushdown = off"))
        streaming = connection.execution_options(stream_results=True)  # type: ignore[no-untyped-call]
        print("hit", streaming.execute(query).fetchall())


main(sys.argv[1])
