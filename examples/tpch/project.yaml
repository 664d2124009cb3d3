# Cubes for TPC-H. Each answers its queries for any of the specification's substitution values, and at scale 1 no cuboid has
# even half as many rows as lineitem. README.md lists the queries that are pushed down.
project: tpch
source: ${SOURCE_URL}
tables: ["public.*"]
models:
  - name: lines
    from: >-
      lineitem
      JOIN orders ON l_orderkey = o_orderkey
      JOIN part ON l_partkey = p_partkey
      JOIN customer ON o_custkey = c_custkey
      JOIN nation AS customer_nation ON c_nationkey = customer_nation.n_nationkey
      JOIN region AS customer_region ON customer_nation.n_regionkey = customer_region.r_regionkey
      JOIN supplier ON l_suppkey = s_suppkey
      JOIN nation AS supplier_nation ON s_nationkey = supplier_nation.n_nationkey
      JOIN region AS supplier_region ON supplier_nation.n_regionkey = supplier_region.r_regionkey
    cubes:
      - name: pricing
        description: Queries 1 and 6
        dimensions: [l_shipdate, l_returnflag, l_linestatus, l_discount, l_quantity]
        measures:
          - avg(l_quantity)
          - avg(l_extendedprice)
          - avg(l_discount)
          - sum(l_extendedprice * l_discount)
          - sum(l_extendedprice * (1 - l_discount))
          - sum(l_extendedprice * (1 - l_discount) * (1 + l_tax))
        groups: []
        cuboids:
          - [l_shipdate, l_returnflag, l_linestatus]
          - [l_shipdate, l_discount, l_quantity]

      - name: trade_by_order_month
        description: Queries 5 and 8
        dimensions:
          - date_trunc('month', o_orderdate::timestamp)
          - c_nationkey
          - s_nationkey
          - customer_region.r_name
          - p_type
        derived: [supplier_nation.n_name, supplier_region.r_name]
        measures:
          - sum(l_extendedprice * (1 - l_discount))
        groups: []
        cuboids:
          - ["date_trunc('month', o_orderdate::timestamp)", s_nationkey, c_nationkey]
          - [p_type, customer_region.r_name, "date_trunc('month', o_orderdate::timestamp)", s_nationkey]

      - name: trade_by_ship_date
        description: Queries 7 and 14
        dimensions: [l_shipdate, supplier_nation.n_name, customer_nation.n_name, p_type]
        measures:
          - sum(l_extendedprice * (1 - l_discount))
        groups: []
        cuboids:
          - [supplier_nation.n_name, customer_nation.n_name, l_shipdate]
          - [l_shipdate, p_type]

      - name: returns
        description: Query 10
        dimensions:
          - l_returnflag
          - date_trunc('month', o_orderdate::timestamp)
          - o_custkey
        derived: [c_custkey, c_name, c_acctbal, c_phone, c_address, c_comment, customer_nation.n_name]
        measures:
          - sum(l_extendedprice * (1 - l_discount))
        groups: []
        cuboids:
          - [l_returnflag, "date_trunc('month', o_orderdate::timestamp)", o_custkey]

      - name: delivery
        description: Query 12
        dimensions:
          - l_commitdate < l_receiptdate
          - l_shipdate < l_commitdate
          - l_shipmode
          - l_receiptdate
          - o_orderpriority
        groups: []
        cuboids:
          - [l_commitdate < l_receiptdate, l_shipdate < l_commitdate, l_shipmode, l_receiptdate, o_orderpriority]

      - name: suppliers
        description: Query 15
        dimensions:
          - date_trunc('month', l_shipdate::timestamp)
          - l_suppkey
        derived: [s_suppkey, s_name, s_address, s_phone]
        measures:
          - sum(l_extendedprice * (1 - l_discount))
        groups: []
        cuboids:
          - ["date_trunc('month', l_shipdate::timestamp)", l_suppkey]

      - name: order_sizes
        description: Query 18
        dimensions: [l_orderkey]
        derived: [o_orderkey, o_orderdate, o_totalprice, c_custkey, c_name]
        measures:
          - sum(l_quantity)

  - name: backlog
    from: lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
    where: o_orderdate < DATE '1995-04-01' AND l_shipdate >= DATE '1995-03-01'
    cubes:
      - name: backlog
        description: Query 3, on any day of March 1995
        dimensions: [c_mktsegment, l_shipdate, l_orderkey]
        derived: [o_orderdate, o_shippriority]
        measures:
          - sum(l_extendedprice * (1 - l_discount))
        groups: []
        cuboids:
          - [c_mktsegment, l_shipdate, l_orderkey]

  - name: hand_delivered
    from: lineitem JOIN part ON l_partkey = p_partkey
    where: l_shipinstruct = 'DELIVER IN PERSON'
    cubes:
      - name: hand_delivered
        description: Query 19
        dimensions: [l_shipmode, p_brand, p_container, p_size, l_quantity]
        measures:
          - sum(l_extendedprice * (1 - l_discount))
        groups: []
        cuboids:
          - [l_shipmode, p_brand, p_container, p_size, l_quantity]
