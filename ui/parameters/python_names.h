#pragma once

#include <QStringList>

#include "pipeline/document/document.h"

// What a `callable` can be set to. The files are read as text, and nothing in them runs.
namespace headrace::ui {

// "module:function" for each public function of the file; with its path, unless it is beside the pipeline.
QStringList callables_in(const QString& file, const Document& document);
// Those of the file that `callable` names, and then of the others beside the pipeline.
QStringList callables_near(const QString& callable, const Document& document);

}  // namespace headrace::ui
