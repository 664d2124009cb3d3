# Imported from Apache Kylin's metadata by `cubist import kylin`.
project: bookshop
source: ${SOURCE_URL}
models:
  - name: clicks
    from: clicks
    partition: clicks.minute_start
    cubes:
      - name: live
        dimensions:
          - clicks.minute_start
          - clicks.page
        measures:
          - count(*)
        groups:
          - includes: [clicks.minute_start, clicks.page]
        auto_merge: [30m]
        retention: 30d
        notify:
          to: [data@example.com]
          events: [failed, finished]
  - name: sales
    from: >-
      sales
      JOIN dw.book ON sales.book_id = book.id
      LEFT JOIN dw.publisher AS house ON book.publisher_id = house.id
      LEFT JOIN reader ON sales.reader_id = reader.id
    partition: sales.sold_on
    cubes:
      - name: sales_by_day
        description: 'Sales: by day, in $${CURRENCY}'
        dimensions:
          - sales.sold_on
          - house.country
          - book.genre
          - sales.book_id
          - sales.channel
          - sales.shelf
          - sales.gift
          - sales.clerk_id
        derived:
          - book.id
          - book.title
          - {column: sales.clerk_name, of: sales.clerk_id}
        measures:
          - count(*)
          - sum(sales.price)
          - sum(sales.copies)
          - sum(sales.price * sales.copies)
          - min(sales.price)
          - max(reader.age)
          - count(sales.coupon)
          - count(DISTINCT sales.reader_id)
          - count(DISTINCT sales.reader_id, sales.coupon)
          - percentile_approx(sales.price, 0.5)
          - top_n(sum(sales.copies), sales.reader_id, 50)
        groups:
          - includes: [sales.sold_on, book.genre, sales.book_id, sales.channel, sales.gift]
            mandatory: [sales.sold_on]
            hierarchies:
              - [book.genre, sales.book_id]
            joints:
              - [sales.channel, sales.gift]
            max_dimensions: 3
        cuboids:
          - [house.country, sales.channel]
        shard_by: sales.book_id
        # start: 2024-01-01
        auto_merge: [7d, 28d]
        volatile_range: 2d
  - name: visits
    from: visits AS v
    where: v.page <> '/health' AND CAST(v.status AS numeric) < 400
    partition: {column: v.at_ms, format: unix_ms}
    cubes:
      - name: pages
        dimensions:
          - v.page
        measures:
          - count(*)
          - sum(v.seconds)
        groups: []
        cuboids:
          - [v.page]
        auto_merge: []
streams:
  - name: clicks
    brokers: ["kafka.example.com:9092"]
    topic: clicks
    time: at
    columns: {at: timestamp, page: text, ms: integer}
tables:
  - name: reader
    columns: {id: bigint, age: smallint}
  - name: sales
    columns: {id: bigint, sold_on: date, sold_at: timestamp, book_id: integer, reader_id: bigint, channel: text,
              shelf: text, gift: boolean, copies: bigint, price: "numeric(9,2)", coupon: text, clerk_id: smallint,
              clerk_name: text}
  - name: visits
    columns: {at_ms: bigint, page: text, status: text, seconds: double precision}
  - name: dw.book
    columns: {id: integer, title: text, genre: text, publisher_id: integer}
  - name: dw.publisher
    columns: {id: integer, name: text, country: text}

# hybrid old_and_new: It is left out: each query goes to the cube that suits it best.
# cube live: Kylin left rows beyond the retention out of its answers. Here a query that does not rule them out asks the source for them.
# model sales: The computed column SALES.TAKINGS is written out as sales.price * sales.copies. Queries must use that expression, not the name.
# cube sales_by_day: READERS was hllc(12), and is now exact: Cubist never approximates count(DISTINCT). For a sketch, declare and query approx_count_distinct.
# cube sales_by_day: REDEEMED was hllc(10), and is now exact: Cubist never approximates count(DISTINCT). For a sketch, declare and query approx_count_distinct.
# cube sales_by_day: BEST_READERS (TOP_N) answers only when its result is provably exact; otherwise the source does.
# cube sales_by_day: BEST_BOOKS (TOP_N) is now a plain sum: its key is among the dimensions, so any ranking by it is exact.
# cube sales_by_day: CLERK (EXTENDED_COLUMN) is now a derived column: it can be filtered, is never cut short, and fails the build unless it follows from SALES.CLERK_ID.
# cube sales_by_day: PRICES (RAW) is left out: detail rows are read from the source.
# cube sales_by_day: cuboid_black_list is left out: the budget keeps out cuboids of little use.
# cube sales_by_day: partition_date_start is commented out: answers include earlier rows, so with it a query of all time would have to ask the source for them.
# cube sales_by_day: null_string is left out: ["\\N"] stay what they are at the source.
# cube sales_by_day: Kylin's own settings are left out: kylin.cube.algorithm.
# model visits: Kylin applied its filter to every answer unasked. Here a query sees all rows, and uses the cubes if it has the filter too.
# all cubes: Encodings, dictionaries, column families, engine and storage types are left out: Cubist chooses these itself.
# all cubes: They build and refresh by themselves. Add `refresh: manual` to build one only when told, as in Kylin.
# all cubes: Groups give the candidates, and the most useful cuboids are built within a budget. `budget: unlimited` builds them all, as in Kylin.
