package dialect_test

import (
	"testing"

	"github.com/incremental/incremental/dialect"
)

func typed(name string) dialect.Column { return dialect.Column{Name: "x", Type: name} }

func TestTypeNamesAreRead(t *testing.T) {
	for name, want := range map[string]dialect.Type{
		" NUMERIC( 12 , 2 ) ":         {Class: dialect.Decimal, Size: 12, Scale: 2},
		"numeric(2,-3)":               {Class: dialect.Decimal, Size: 2, Scale: -3},
		"int(11) unsigned":            {Class: dialect.Integer, Size: 10, Unsigned: true},
		"character varying(20)":       {Class: dialect.Text, Size: 20},
		"timestamp(3) with time zone": {Class: dialect.Instant, Scale: 3},
		"datetime":                    {Class: dialect.Timestamp, Scale: 6},
		"integer[]":                   {Class: dialect.Nested},
		"row(a decimal(3,1))":         {Class: dialect.Nested},
		"uuid":                        {Class: dialect.Other},
	} {
		if got := (dialect.SQL{}).Type(typed(name)); got != want {
			t.Errorf("%q is %+v, want %+v", name, got, want)
		}
	}
}
