#include "export/job.h"

namespace headrace {

std::string tf_data_module(ExportJob& /*job*/) { fail("this version cannot export to tf.data."); }

}  // namespace headrace
