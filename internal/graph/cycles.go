// Package graph finds cycles and runs tasks in order. Vertices are small integers.
package graph

import (
	"iter"
	"slices"
)

// Successors yields the vertices that edges lead to from a vertex.
type Successors func(vertex int) iter.Seq[int]

// Knots labels the vertices that lie on cycles: two have the same label if each can reach the
// other, and a vertex on no cycle has label 0. It returns nil where there is no cycle.
func Knots(size int, next Successors) []int {
	// Tarjan's algorithm. A finished vertex gets an order beyond all others.
	order, labels := make([]int, size), make([]int, size)
	var stack []int
	var visited, found int
	var visit func(v int) int
	visit = func(v int) int {
		visited++
		order[v] = visited
		low, base, loops := visited, len(stack), false
		stack = append(stack, v)
		for w := range next(v) {
			loops = loops || w == v
			if order[w] == 0 {
				low = min(low, visit(w))
			} else {
				low = min(low, order[w])
			}
		}
		if low == order[v] {
			label := 0
			if loops || len(stack) > base+1 {
				found++
				label = found
			}
			for _, w := range stack[base:] {
				labels[w], order[w] = label, size+1
			}
			stack = stack[:base]
		}
		return low
	}
	for v := range size {
		if order[v] == 0 {
			visit(v)
		}
	}
	if found == 0 {
		return nil
	}
	return labels
}

// searchesPerKnot bounds the work on a huge knot, where a short loop is as useful as the shortest.
const searchesPerKnot = 200

// Loops returns the shortest loop of each knot, as its vertices in order.
func Loops(knots []int, next Successors) [][]int {
	shortest, searches := map[int][]int{}, map[int]int{}
	var labels []int
	for v, label := range knots {
		if label == 0 || searches[label] == searchesPerKnot {
			continue
		}
		searches[label]++
		if searches[label] == 1 {
			labels = append(labels, label)
		}
		if loop := loopThrough(v, knots, next); shortest[label] == nil || len(loop) < len(shortest[label]) {
			shortest[label] = loop
		}
	}
	loops := make([][]int, len(labels))
	for i, label := range labels {
		loops[i] = shortest[label]
	}
	return loops
}

func loopThrough(start int, knots []int, next Successors) []int {
	previous := map[int]int{}
	for queue := []int{start}; ; queue = queue[1:] {
		v := queue[0]
		for w := range next(v) {
			if w == start {
				loop := []int{v}
				for ; v != start; v = previous[v] {
					loop = append(loop, previous[v])
				}
				slices.Reverse(loop)
				return loop
			}
			if _, seen := previous[w]; !seen && knots[w] == knots[start] {
				previous[w] = v
				queue = append(queue, w)
			}
		}
	}
}
