package queries

import _ "embed"

// SchemaBusiest ranks a database's tables by the rows that they have taken.
//
//go:embed schema_busiest.sql
var SchemaBusiest string

// SchemaColumns describes the columns of one table.
//
//go:embed schema_columns.sql
var SchemaColumns string

// SchemaKeys lists the first two columns of a table's indexes, and its partition key.
//
//go:embed schema_keys.sql
var SchemaKeys string

// SchemaDimension finds the column by which a hypertable is cut into chunks.
//
//go:embed schema_dimension.sql
var SchemaDimension string
