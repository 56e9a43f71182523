package main

import (
	"bytes"
	"fmt"
	"math"
)

type point struct{ size, seconds float64 }

type line struct {
	name   string
	points [2]point
}

// drawChart plots time against size. Both axes are logarithmic, so linear growth runs parallel to the dashed line.
func drawChart(lines []line) []byte {
	x := func(size float64) float64 { return 60 + (math.Log10(size)-2)*160 }
	y := func(seconds float64) float64 { return 330 - (math.Log10(seconds)+2)*95 }
	var svg bytes.Buffer
	stroke := func(from, to point, style string) {
		fmt.Fprintf(&svg, "<path d=\"M%.0f %.0fL%.0f %.0f\" %s/>\n", x(from.size), y(from.seconds), x(to.size), y(to.seconds), style)
	}
	label := func(x, y float64, style, text string) {
		fmt.Fprintf(&svg, "<text x=\"%.0f\" y=\"%.0f\" %s>%s</text>\n", x, y, style, text)
	}
	svg.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 380" font-family="sans-serif" font-size="13">` + "\n" +
		`<rect width="700" height="380" fill="#fff"/>` + "\n")
	label(60, 22, `font-weight="bold"`, "Time to plan from an empty state, by size")
	for i := range 4 {
		size, seconds := math.Pow10(2+i), math.Pow10(i-2)
		stroke(point{size, 0.01}, point{size, 10}, `stroke="#ddd"`)
		stroke(point{100, seconds}, point{100_000, seconds}, `stroke="#ddd"`)
		label(x(size), 350, `text-anchor="middle"`, fmt.Sprintf("%.0f", size))
		label(52, y(seconds)+4, `text-anchor="end"`, fmt.Sprint(seconds, " s"))
	}
	stroke(point{100, 0.01}, point{100_000, 10}, `stroke="#888" stroke-dasharray="4"`)
	label(570, 60, `fill="#888"`, "linear")
	colours := []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000", "#56b4e9", "#882255", "#999933", "#332288"}
	for i, l := range lines {
		colour := colours[i%len(colours)]
		stroke(l.points[0], l.points[1], `stroke-width="2.5" stroke-linecap="round" stroke="`+colour+`"`)
		label(570, float64(80+20*i), `fill="`+colour+`"`, l.name)
	}
	return append(svg.Bytes(), "</svg>\n"...)
}
