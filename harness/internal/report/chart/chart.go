// Package chart describes charts as data. draw.js hands them to Chart.js in the
// reader's browser, which paints on a canvas, where no label can become markup.
package chart

import (
	_ "embed" // For the scripts.
	"html/template"
	"math"
	"strconv"
	"strings"
)

var (
	//go:embed third_party/chart.js/chart.umd.min.js
	library string
	//go:embed draw.js
	drawer string
)

// Scripts draw the charts of a page.
func Scripts() []template.JS {
	// A browser's developer tools would ask for the source map.
	code, _, _ := strings.Cut(library, "//# sourceMappingURL=")
	return []template.JS{template.JS(code), template.JS(drawer)}
}

// Figure defines the template "chart", which takes a Chart.
const Figure = `{{define "chart"}}<figure><figcaption><b>{{.Title}}</b><span class="muted">{{.Caption}}</span></figcaption>
<div class="plot" style="height:{{.Height}}px"><canvas role="img" aria-label="{{.Title}}"></canvas></div>
<script type="application/json">{{.}}</script></figure>
{{end}}`

// Chart is one figure.
type Chart struct {
	Title   string `json:"-"`
	Caption string `json:"-"`
	X       Axis   `json:"x"`
	Y       Axis   `json:"y"`
	// Later series are painted over earlier ones.
	Series []Series `json:"series"`
	Bands  []Band   `json:"bands,omitempty"`
}

// Axis is one side of a chart.
type Axis struct {
	Title string `json:"title,omitempty"`
	Scale Scale  `json:"scale,omitempty"`
	// Range is the least and the greatest value. Without it, the data decide.
	Range []Number `json:"range,omitempty"`
	// Labels make the axis a list, which points index.
	Labels []string `json:"labels,omitempty"`
}

// Scale is how an axis is divided. The zero value is linear.
type Scale string

const (
	// Log needs values above zero.
	Log Scale = "log"
	// Whole has no ticks between whole numbers.
	Whole Scale = "whole"
	// Nines shows 1 as 90%, 2 as 99%, and so on.
	Nines Scale = "nines"
)

// Series is one entry of the legend.
type Series struct {
	Name   string  `json:"name"`
	Shape  Shape   `json:"shape"`
	Look   Look    `json:"look"`
	Points []Point `json:"points"`
}

// Shape is how a series is drawn.
type Shape string

const (
	// Line joins its points.
	Line Shape = "line"
	// Steps keeps each value until the next point.
	Steps Shape = "steps"
	// Dots marks each point.
	Dots Shape = "dots"
	// Trend joins its points and marks them.
	Trend Shape = "trend"
	// Bars stand on an X axis with labels.
	Bars Shape = "bars"
	// Spans lie along the rows of a Y axis with labels, and bear their name where it fits.
	Spans Shape = "spans"
)

// Look is a colour together with a dash, a marker and a hatching, so that colour is never alone.
type Look string

// The looks that carry a meaning.
const (
	Good    Look = "good"
	Warning Look = "warning"
	Bad     Look = "bad"
	Faint   Look = "faint"
	Pointer Look = "pointer"
)

// Looks is how many series Nth can tell apart.
const Looks = 8

// Nth is the look of a series that only has to differ from its neighbours.
func Nth(i int) Look { return Look(strconv.Itoa(i % Looks)) }

// Point is x and y. For Spans it is the start, the row and the end.
type Point []Number

// At makes a point.
func At(x, y float64) Point { return Point{Number(x), Number(y)} }

// Span makes a point for Spans.
func Span(row int, from, to float64) Point { return Point{Number(from), Number(row), Number(to)} }

// Band shades a stretch of the X axis, or draws a line if it has no length.
type Band struct {
	Label string `json:"label"`
	From  Number `json:"from"`
	To    Number `json:"to"`
}

// Number is written with three decimals, or three digits if it is small.
type Number float64

// MarshalJSON keeps pages small.
func (n Number) MarshalJSON() ([]byte, error) {
	if math.Abs(float64(n)) < 0.1 {
		return strconv.AppendFloat(nil, float64(n), 'g', 3, 64), nil
	}
	return []byte(strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(float64(n), 'f', 3, 64), "0"), ".")), nil
}

// Add appends a series, unless it has no points.
func (c *Chart) Add(name string, shape Shape, look Look, points []Point) {
	if len(points) > 0 {
		c.Series = append(c.Series, Series{Name: name, Shape: shape, Look: look, Points: points})
	}
}

// Height is in CSS pixels. The page reserves it, so that nothing moves when a chart is drawn.
func (c Chart) Height() int {
	const axisAndLegend, row, plot, bandLabels, legendRow = 80, 26, 150, 28, 20
	height := axisAndLegend + plot
	if len(c.Y.Labels) > 0 {
		height = axisAndLegend + row*len(c.Y.Labels)
	}
	if len(c.Bands) > 0 {
		height += bandLabels
	}
	return height + legendRow*((min(len(c.Series), Looks)-1)/3)
}
