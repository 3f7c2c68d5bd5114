package brokers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// names are those of Prometheus's own clients, the JMX exporter among them, and of the node exporter for the disk.
var names = map[string]string{
	"process_cpu_seconds_total": CPU, "process_resident_memory_bytes": Memory, "jvm_gc_collection_seconds": GC, "node_disk_written_bytes_total": Disk,
}

// CheckEndpoint does not quote a mistake, as it may hold a login.
func CheckEndpoint(address string) error {
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("give each broker's endpoint as a URL, such as http://broker-1:9404/metrics")
	}
	return nil
}

// Endpoints has a source for each address that CheckEndpoint has passed.
func Endpoints(addresses []string) (sources []*Source) {
	for _, address := range addresses {
		parsed, _ := url.Parse(address)
		sources = append(sources, &Source{Name: parsed.Host, read: func(ctx context.Context) (map[string]float64, error) { return scrape(ctx, address) }})
	}
	return sources
}

func scrape(ctx context.Context, address string) (map[string]float64, error) {
	const timeout, largest = 10 * time.Second, 64 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	var answer *http.Response
	if err == nil {
		request.Close = true
		answer, err = (&http.Client{Timeout: timeout}).Do(request)
	}
	if err != nil {
		return nil, errors.Unwrap(err) // Without the address.
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered with the status %d", answer.StatusCode)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(io.LimitReader(answer.Body, largest))
	if err != nil {
		return nil, errors.New("its answer is not in Prometheus's text format")
	}
	totals := map[string]float64{}
	for name, figure := range names {
		for _, m := range families[name].GetMetric() {
			if !isConcurrent(m) {
				totals[figure] += m.GetCounter().GetValue() + m.GetGauge().GetValue() + m.GetUntyped().GetValue() + m.GetSummary().GetSampleSum()
			}
		}
	}
	if len(totals) == 0 {
		return nil, errors.New("it has no process_cpu_seconds_total, and no other metric that the lab knows")
	}
	return totals, nil
}

// isConcurrent is true of the cycles of ZGC and Shenandoah, during which the broker goes on.
func isConcurrent(m *dto.Metric) bool {
	return slices.ContainsFunc(m.GetLabel(), func(l *dto.LabelPair) bool { return l.GetName() == "gc" && strings.HasSuffix(l.GetValue(), " Cycles") })
}
