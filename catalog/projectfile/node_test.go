package projectfile

import "testing"

func TestAnEditKeepsEachJoinOnItsLine(t *testing.T) {
	const text = `models:
  - name: m
    from: >-
      sales
      JOIN product ON product_id = product.id
      LEFT JOIN store ON store_id = store.id
    description: a JOIN b
`
	file, err := Open("shop.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	model := file.Get("models").Items()[0]
	for _, from := range []Node{model.Get("from"), From(model.Get("from").Text())} {
		model.Set("from", from)
		if written, err := file.YAML(); written != text || err != nil {
			t.Errorf("got %v and:\n%s", err, written)
		}
	}
	for _, from := range []string{"a JOIN b ON x = 'a  JOIN  b' left join c ON true", " a JOIN b ", "a\n  JOIN b JOIN c\n", "a JOIN # b JOIN  c"} {
		model.Set("from", From(from))
		written, _ := model.YAML()
		if again, err := Open("shop.yaml", written); err != nil || again.Get("from").Text() != from {
			t.Errorf("%q gives %v and:\n%s", from, err, written)
		}
	}
}
