package execute

import (
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// longestFrame bounds a moving frame, whose rows are aggregated anew for each row.
const longestFrame = 100

func ranker(name string) windowFunction {
	return func(_ *Run, rows value.Table, partitions, peers groups) ([]value.Value, error) {
		results := make([]value.Value, len(rows))
		first, firstPeer := 0, 0
		for i := range results {
			if partitions.of[i] != partitions.of[first] {
				first = i
			}
			if peers.of[i] != peers.of[firstPeer] {
				firstPeer = i
			}
			before := i - first
			switch name {
			case "rank":
				before = firstPeer - first
			case "dense_rank":
				before = peers.of[i] - peers.of[first]
			}
			results[i] = value.OfInt(int64(before + 1))
		}
		return results, nil
	}
}

// shifter is lag or lead, by a constant and with a constant default.
func shifter(call *tree.Expr) (windowFunction, []*tree.Expr) {
	constants := []value.Value{value.OfInt(1), value.Null}
	for i, arg := range call.Args[1:] {
		if constants[i] = arg.Value; arg.Kind != tree.Const || constants[0].IsNull() {
			return nil, nil
		}
	}
	shift := int(constants[0].Int())
	if call.Name == "lag" {
		shift = -shift
	}
	return func(_ *Run, rows value.Table, partitions, _ groups) ([]value.Value, error) {
		results := make([]value.Value, len(rows))
		for i := range results {
			results[i] = constants[1]
			if other := i + shift; other >= 0 && other < len(rows) && partitions.of[other] == partitions.of[i] {
				results[i] = rows[other][0]
			}
		}
		return results, nil
	}, call.Args[:1]
}

func argumentsOf(rows value.Table, count int) (args [][]value.Value) {
	for i := range count {
		args = append(args, columnOf(rows, i))
	}
	return args
}

func (c *compiler) overPartition(aggregate *tree.Expr) (windowFunction, []*tree.Expr) {
	compute, args := c.aggregator(aggregate)
	if compute == nil {
		return nil, nil
	}
	return func(run *Run, rows value.Table, partitions, _ groups) ([]value.Value, error) {
		results, err := compute(run, partitions, argumentsOf(rows, len(args)))
		if err != nil {
			return nil, err
		}
		return pick(results, partitions.of), nil
	}, args
}

// runningTotal is a sum or count from the partition's start, to the row itself or to its last peer.
func (c *compiler) runningTotal(aggregate *tree.Expr, byRow bool) (windowFunction, []*tree.Expr) {
	compute, args := c.aggregator(aggregate)
	add := c.addition(aggregate.Type)
	if compute == nil || add == nil || aggregate.Name != "sum" && aggregate.Name != "count" {
		return nil, nil
	}
	return func(run *Run, rows value.Table, partitions, steps groups) ([]value.Value, error) {
		if byRow {
			steps = groups{count: len(rows), of: make([]int, len(rows))}
			for i := range steps.of {
				steps.of[i] = i
			}
		}
		totals, err := compute(run, steps, argumentsOf(rows, len(args)))
		pair := make([]value.Value, 2)
		for i := 1; i < len(rows) && err == nil; i++ {
			if step := steps.of[i]; step != steps.of[i-1] && partitions.of[i] == partitions.of[i-1] {
				pair[0], pair[1] = totals[step-1], totals[step]
				totals[step], err = add(pair)
			}
		}
		if err != nil {
			return nil, err
		}
		return pick(totals, steps.of), nil
	}, args
}

// moving aggregates each row with so many before it.
func (c *compiler) moving(aggregate *tree.Expr, before int) (windowFunction, []*tree.Expr) {
	compute, args := c.aggregator(aggregate)
	if compute == nil {
		return nil, nil
	}
	return func(run *Run, rows value.Table, partitions, _ groups) ([]value.Value, error) {
		if err := run.afford(len(rows) * (before + 1) * value.RowBytes(1)); err != nil {
			return nil, err
		}
		frames, members := groups{count: len(rows)}, value.Table{}
		for i := range rows {
			for other := max(0, i-before); other <= i; other++ {
				if partitions.of[other] == partitions.of[i] {
					frames.of, members = append(frames.of, i), append(members, rows[other])
				}
			}
		}
		return compute(run, frames, argumentsOf(members, len(args)))
	}, args
}
