project: rewrites
source: ${SOURCE_URL}
tables: [quota]
models:
  - name: sale
    from: >-
      sale
      LEFT JOIN shop ON sale.shop_id = shop.id
      LEFT JOIN region ON shop.region_id = region.id
      JOIN item ON sale.maker = item.maker AND sale.code = item.code
    partition: sale.sold_on
    cubes:
      - name: daily
        dimensions: [sold_on, channel, shop_id, sale.maker, sale.code, stars]
        derived: [city, tier, tax, region.name, kind]
        measures:
          - avg(qty)
          - avg(price)
          - sum(cost)
          - sum(price * qty)
          - sum(price * qty * cost)
          - sum(price) FILTER (WHERE gift)
          - avg(weight)
          - avg(wait)
          - sum(rate)
          - min(qty)
          - max(note)
          - bool_or(gift)
          - count(DISTINCT buyer)
          - count(DISTINCT token)
          - count(DISTINCT (buyer, rate))
          - percentile_cont(0.5) WITHIN GROUP (ORDER BY price)
          - stddev(price)
          - var_pop(weight)
      - name: buyers
        dimensions: [channel, sale.maker]
        measures:
          - top_n(sum(price), buyer, 10)
  - name: timed
    from: sale
    partition: sold_at
    cubes:
      - name: hourly
        dimensions:
          - date_trunc('hour', sold_at)
          - rate
        measures:
          - sum(qty)
          - count(DISTINCT buyer)
          - percentile_disc(0.5) WITHIN GROUP (ORDER BY qty)
      - name: paid
        dimensions:
          - date_trunc('hour', paid_at)
        measures:
          - sum(qty)
  - name: rated
    from: sale
    where: stars >= 2 AND (channel = 'web' OR gift)
    cubes:
      - name: rated
        dimensions:
          - date_trunc('month', sold_on)::date
          - channel
          - stars
        measures:
          - max(weight)
