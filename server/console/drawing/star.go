package drawing

import (
	"fmt"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

// Star draws a model: the fact table in the middle, and its lookups on both sides.
type Star struct {
	X, Y, Width, Height Px // the view box
	Tables              []Box
	Joins               []Shape
}

// Box is a table of a Star, around its centre.
type Box struct {
	X, Y             Px
	Class, Name, Key string
	Title            string // the whole name
}

// Joins gives each leaf of the model a row, on the side that has fewer.
func Joins(model *catalog.Model) Star {
	const boxWidth, column, row = 170, 236, 60
	children := map[tree.RelID][]tree.RelID{}
	for _, join := range model.Joins {
		parent := tree.RelID(1)
		if len(join.Keys) > 0 {
			parent = join.Keys[0].Foreign.Rel
		}
		children[parent] = append(children[parent], join.Relation.ID)
	}
	var leaves func(id tree.RelID) int
	leaves = func(id tree.RelID) (sum int) {
		for _, child := range children[id] {
			sum += leaves(child)
		}
		return max(1, sum)
	}
	star := Star{Tables: []Box{{Class: "fact", Name: shortened(model.Fact.Alias, 20), Key: "fact table", Title: model.Fact.Alias}}}
	var place func(from Box, ids []tree.RelID, side Px)
	place = func(from Box, ids []tree.RelID, side Px) {
		y := from.Y
		for _, id := range ids {
			y -= Px(leaves(id)) * row / 2
		}
		for _, id := range ids {
			join, height := model.Joins[id-2], Px(leaves(id))*row
			box := Box{X: from.X + side*column, Y: y + height/2, Name: shortened(join.Relation.Alias, 20), Key: "by a condition", Title: join.Relation.Alias}
			if len(join.Keys) > 0 {
				foreign := join.Keys[0].Foreign
				box.Key = shortened("by "+model.Relation(foreign.Rel).Table.Columns[foreign.Index].Name, 24)
			}
			start, end := from.X+side*boxWidth/2, box.X-side*boxWidth/2
			link := Shape{Class: "inner", Title: "JOIN", Path: fmt.Sprintf("M%v %vC%v %[2]v %[3]v %[4]v %[5]v %[4]v", start, from.Y, (start+end)/2, box.Y, end)}
			if join.Left {
				link.Class, link.Title = "left", "LEFT JOIN"
			}
			star.Tables, star.Joins, y = append(star.Tables, box), append(star.Joins, link), y+height
			place(box, children[id], side)
		}
	}
	var sides [2][]tree.RelID
	var rows [2]int
	for _, id := range children[1] {
		side := 0
		if rows[1] < rows[0] {
			side = 1
		}
		sides[side], rows[side] = append(sides[side], id), rows[side]+leaves(id)
	}
	place(star.Tables[0], sides[0], 1)
	place(star.Tables[0], sides[1], -1)
	var west, east Px = -column, column
	for _, box := range star.Tables {
		west, east = min(west, box.X), max(east, box.X)
	}
	star.Width, star.Height = east-west+boxWidth+60, Px(max(1, rows[0], rows[1]))*row+16
	star.X, star.Y = west-boxWidth/2-30, -star.Height/2
	return star
}
