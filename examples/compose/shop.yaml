project: shop
source: ${SOURCE_URL}
models:
  - name: sales
    from: >-
      sales
      JOIN product ON sales.product_id = product.id
      JOIN store ON sales.store_id = store.id
    partition: sales.sold_on
    cubes:
      - name: daily
        dimensions: [sales.sold_on, product.category, sales.store_id]
        derived: [store.city, store.country]
        measures:
          - sum(sales.quantity)
          - avg(sales.amount)
          - count(DISTINCT sales.customer_id)
