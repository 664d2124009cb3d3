"""Uses the database at the URL given through psycopg2, and prints what it sees."""

import datetime
import decimal
import io
import sys
import threading

import psycopg2
import psycopg2.extensions

ENDLESS = "SELECT count(*) FROM sales a, sales b, sales c, sales d WHERE (a.id * b.id + c.id * d.id) % 1000003 = 7"


def hits(connection: psycopg2.extensions.connection) -> None:
    with connection, connection.cursor() as cursor:
        cursor.execute("SET LOCAL cubist.pushdown = off")
        cursor.execute(
            "SELECT channel, sum(price), max(sold_on) FROM sales WHERE sold_on >= %s AND channel = ANY(%s) GROUP BY 1 ORDER BY 1",
            (datetime.date(2024, 1, 1), ["web", "shop"]),
        )
        print("hit", [(column.name, column.type_code) for column in cursor.description or ()], cursor.fetchall())


def values(connection: psycopg2.extensions.connection) -> None:
    with connection, connection.cursor() as cursor:
        cursor.execute("SET LOCAL TIME ZONE 'Europe/Berlin'")
        cursor.execute("SELECT * FROM sales WHERE id IN %s ORDER BY id", ((1, 17, 23),))
        print("rows", cursor.fetchall())
        cursor.execute(
            "SELECT name, opened_on + %s, %s, %s FROM store WHERE city = %s",
            (datetime.timedelta(days=1, hours=2), decimal.Decimal("1.50"), [1, 2], "München"),
        )
        print("inlined", cursor.fetchall())


def cursors(connection: psycopg2.extensions.connection) -> None:
    with connection.cursor("streamed") as streamed:
        streamed.itersize = 50
        streamed.execute("SELECT id FROM sales ORDER BY id")
        print("streamed", sum(row[0] for row in streamed))
    with connection.cursor("held", scrollable=True, withhold=True) as held:
        held.execute("SELECT name FROM product ORDER BY id")
        print("held", held.fetchmany(2))
        connection.commit()
        held.scroll(9, mode="absolute")  # type: ignore[no-untyped-call]
        print("scrolled", held.fetchone())
        held.scroll(-3)  # type: ignore[no-untyped-call]
        print("back", held.fetchone())
    connection.commit()


def cancel_until(connection: psycopg2.extensions.connection, ended: threading.Event) -> None:
    """Keeps cancelling, since a server ignores a cancel that comes before the query."""
    while not ended.wait(0.2):
        connection.cancel()


def failures(connection: psycopg2.extensions.connection) -> None:
    with connection.cursor() as cursor:
        for sql in ("SELECT nothing FROM sales", "SELECT 1"):
            try:
                cursor.execute(sql)
            except psycopg2.Error as error:
                print("error", error.pgcode, error.diag.statement_position, connection.get_transaction_status())
        connection.rollback()
        ended = threading.Event()
        canceller = threading.Thread(target=cancel_until, args=(connection, ended))
        canceller.start()
        try:
            cursor.execute(ENDLESS)
        except psycopg2.Error as error:
            print("cancelled", error.pgcode)
        ended.set()
        canceller.join()
        connection.rollback()


def main(url: str) -> None:
    connection = psycopg2.connect(url)
    for step in (hits, values, cursors, failures):
        step(connection)
    connection.set_session(isolation_level="REPEATABLE READ", readonly=True)
    connection.set_client_encoding("LATIN1")
    values(connection)
    connection.reset()
    connection.set_client_encoding("UTF8")
    copied = io.StringIO()
    connection.cursor().copy_expert("COPY (SELECT * FROM store ORDER BY id) TO STDOUT WITH CSV HEADER", copied)
    print(copied.getvalue())


main(sys.argv[1])
