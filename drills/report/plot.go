package main

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/ingestguard/ingestguard/drills/trace"
)

// plotSteps draws each workload's median reading at each step of load.
func plotSteps(dir, file string) error {
	drills, err := trace.Load(dir, trace.Steps)
	if err != nil {
		return err
	}
	p := plot.New()
	p.Title.Text = "Headroom against real load, a line for each workload"
	p.X.Label.Text, p.Y.Label.Text = "Offered load, % of the sustained rate", "Headroom, %"
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, 120, 0, 100
	p.Legend.Top = true
	p.Add(plotter.NewGrid())

	for _, gauge := range []struct {
		name  string
		read  trace.Gauge
		color color.Color
	}{
		{"ingestguard", trace.Frame.Percent, color.NRGBA{R: 20, G: 90, B: 200, A: 170}},
		{"WAL, lag and dead tuples", trace.ThreeSignals, color.NRGBA{R: 220, G: 110, B: 20, A: 170}},
	} {
		for i, runs := range drills {
			line := &plotter.Line{LineStyle: plotter.DefaultLineStyle}
			line.Color, line.Width = gauge.color, vg.Points(1.2)
			for _, frame := range runs[0].Frames {
				if n := len(line.XYs); n == 0 || line.XYs[n-1].X != frame.Load {
					line.XYs = append(line.XYs, plotter.XY{X: frame.Load, Y: trace.Over(runs, at(frame.Load, gauge.read)).Median()})
				}
			}
			if p.Add(line); i == 0 {
				p.Legend.Add(gauge.name, line)
			}
		}
	}
	ideal := &plotter.Line{XYs: plotter.XYs{{X: 0, Y: 100}, {X: 100, Y: 0}, {X: 120, Y: 0}}, LineStyle: plotter.DefaultLineStyle}
	ideal.Width, ideal.Dashes = vg.Points(2), []vg.Length{vg.Points(5), vg.Points(3)}
	p.Add(ideal)
	p.Legend.Add("100 - load", ideal)
	return p.Save(20*vg.Centimeter, 12*vg.Centimeter, file)
}
