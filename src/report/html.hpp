#pragma once

#include <string>
#include <vector>

#include "report/page.hpp"

namespace gpumem::report {

Page html_page();

// In these, titles and summaries are text, and the rest is markup. Empty markup gives nothing.
std::string html_gallery(const std::vector<std::string>& drawings);
std::string html_details(const std::string& summary, const std::string& markup, bool open);
std::string html_document(const std::string& title, const std::string& header, const std::string& main);

}  // namespace gpumem::report
