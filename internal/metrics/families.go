package metrics

import (
	"cmp"
	"maps"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
)

// families holds one scrape's metrics by name. They are built as the encoder
// wants them, since a registry spends most of a large scrape on sorting series and
// looking for duplicates, and a snapshot's names are already distinct and valid.
type families map[string]*dto.MetricFamily

func (all families) list() []*dto.MetricFamily {
	list := slices.SortedFunc(maps.Values(all), func(a, b *dto.MetricFamily) int { return cmp.Compare(*a.Name, *b.Name) })
	return slices.DeleteFunc(list, func(f *dto.MetricFamily) bool { return len(f.Metric) == 0 })
}

// writer makes the series that share some labels, such as one target's.
type writer struct {
	all    families
	shared []*dto.LabelPair
}

func (all families) writer(label, value string) writer {
	return writer{all, []*dto.LabelPair{{Name: &label, Value: &value}}}
}

// family is one metric, ready to take values.
type family struct {
	*dto.MetricFamily
	shared []*dto.LabelPair
	labels []string
}

func (w writer) gauge(name, help string, labels ...string) family {
	return w.family(dto.MetricType_GAUGE, name, help, labels)
}

func (w writer) counter(name, help string, labels ...string) family {
	return w.family(dto.MetricType_COUNTER, name, help, labels)
}

func (w writer) family(kind dto.MetricType, name, help string, labels []string) family {
	if w.all[name] == nil {
		w.all[name] = &dto.MetricFamily{Name: new("ingestguard_" + name), Help: &help, Type: &kind}
	}
	return family{w.all[name], w.shared, labels}
}

func (f family) set(value float64, labels ...string) {
	metric := &dto.Metric{Label: append(make([]*dto.LabelPair, 0, len(f.shared)+len(labels)), f.shared...)}
	for i := range f.labels {
		metric.Label = append(metric.Label, &dto.LabelPair{Name: &f.labels[i], Value: &labels[i]})
	}
	slices.SortFunc(metric.Label, func(a, b *dto.LabelPair) int { return cmp.Compare(*a.Name, *b.Name) })
	if *f.Type == dto.MetricType_COUNTER {
		metric.Counter = &dto.Counter{Value: &value}
	} else {
		metric.Gauge = &dto.Gauge{Value: &value}
	}
	f.Metric = append(f.Metric, metric)
}

func (f family) setKnown(value *float64, labels ...string) {
	if value != nil {
		f.set(*value, labels...)
	}
}

func (f family) setFlag(on bool, labels ...string) {
	if on {
		f.set(1, labels...)
	} else {
		f.set(0, labels...)
	}
}

func (f family) setTime(at time.Time, labels ...string) {
	f.set(float64(at.UnixMilli())/1000, labels...)
}
