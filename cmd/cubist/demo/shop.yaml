# The demo's project. After an edit, `cubist apply --data DIR` this file, or start the demo again.
project: shop
source: data                      # a folder of Parquet files, beside this file
timezone: UTC
models:
  - name: sales
    from: >-
      sales
      JOIN product ON sales.product_id = product.id
      JOIN store ON sales.store_id = store.id
    partition: sales.sold_on
    cubes:
      - name: daily
        description: Sales by day, store, category and channel
        dimensions: [sales.sold_on, product.category, sales.channel, sales.store_id]
        derived: [store.city, store.country, store.kind]
        measures:
          - sum(sales.quantity)
          - avg(sales.amount)     # also serves sum(amount)
      - name: monthly
        description: Sales and customers by month and product
        dimensions:
          - date_trunc('month', sales.sold_on)
          - sales.product_id
          - sales.channel
        derived: [product.name, product.category, product.brand]
        measures:
          - sum(sales.quantity)
          - sum(sales.amount)
          - count(DISTINCT sales.customer_id)
        cuboids:                  # always built, besides those that Cubist chooses
          - ["date_trunc('month', sales.sold_on)", sales.channel]
