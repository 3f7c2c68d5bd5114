package report

import (
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/picture"
)

// table is shown by both the HTML and the Markdown. Its title may be empty.
type table struct {
	picture.Table
	// Whole keeps its cells from wrapping.
	Whole bool
}

// tablesOf is the table of a result's workers, if it has any, and then those from its history.
func tablesOf(r runfolder.Result, fromHistory []picture.Table) []table {
	var tables []table
	if rows := WorkerTable(r); rows != nil {
		tables = append(tables, table{Table: picture.Table{Rows: rows}, Whole: true})
	}
	for _, t := range fromHistory {
		tables = append(tables, table{Table: t})
	}
	return tables
}
