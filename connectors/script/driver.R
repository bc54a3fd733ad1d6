# Runs cells for rowmill. process.go describes the requests, and r.go the tables.
local({
  if (!l10n_info()[["UTF-8"]]) {
    for (locale in c("C.UTF-8", "en_US.UTF-8")) if (nzchar(suppressWarnings(Sys.setlocale("LC_CTYPE", locale)))) break
  }
  options(warn = 1)
  lines_of <- function(path) readLines(path, warn = FALSE, encoding = "UTF-8")
  refuse <- function(...) stop(structure(class = c("refusal", "error", "condition"), list(message = paste0(...))))

  load_frame <- function(path) {
    head <- file(path, "rb")
    on.exit(close(head))
    size <- readBin(head, "integer", 2)
    about <- matrix(readBin(head, "character", 3 * size[2]), nrow = 3)
    Encoding(about) <- "UTF-8"
    columns <- lapply(seq_len(size[2]), function(i) {
      kind <- about[2, i]
      stored <- if (kind %in% c("logical", "integer", "character")) kind else "double"
      x <- readBin(paste0(path, ".", i), stored, size[1])
      if (kind == "character") Encoding(x) <- "UTF-8"
      x[as.logical(readBin(paste0(path, ".", i, ".nulls"), "raw", size[1]))] <- NA
      switch(kind,
        Date = .Date(x),
        POSIXct = .POSIXct(x, about[3, i]),
        hms = structure(x, units = "secs", class = c("hms", "difftime")),
        x
      )
    })
    structure(columns, names = about[1, ], row.names = .set_row_names(size[1]), class = "data.frame")
  }

  save_frame <- function(name, path) {
    frame <- get0(name, globalenv(), inherits = FALSE)
    if (!is.data.frame(frame)) refuse("the code left no data frame named ", name)
    if (is.character(attr(frame, "row.names")) && !"row_names" %in% names(frame)) {
      frame <- cbind(data.frame(row_names = rownames(frame), stringsAsFactors = FALSE), frame)
    }
    if (anyDuplicated(names(frame))) refuse(name, " has two columns named ", names(frame)[anyDuplicated(names(frame))])
    about <- vapply(seq_along(frame), function(i) {
      x <- frame[[i]]
      zone <- ""
      if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
      if (is.factor(x)) x <- as.character(x)
      if (inherits(x, "POSIXct")) zone <- c(attr(x, "tzone"), "")[1]
      if (inherits(x, "difftime")) units(x) <- "secs"
      kind <- c(intersect(c("Date", "POSIXct", "hms", "difftime", "integer64"), class(x)), typeof(x))[1]
      if (!typeof(x) %in% c("logical", "integer", "double", "character") || length(x) != nrow(frame)) {
        refuse("the column ", names(frame)[i], " of ", name, " is a ", class(x)[1], ", which cannot be fetched")
      }
      nulls <- is.na(x) & !(kind == "double" & is.nan(unclass(x)))
      x <- as.vector(unclass(x), if (kind %in% c("logical", "integer", "character")) kind else "double")
      writeBin(if (is.character(x)) enc2utf8(x) else x, paste0(path, ".", i), useBytes = TRUE)
      writeBin(as.raw(nulls), paste0(path, ".", i, ".nulls"))
      c(names(frame)[i], kind, zone)
    }, character(3))
    head <- file(path, "wb")
    on.exit(close(head))
    writeBin(dim(frame), head)
    writeBin(enc2utf8(as.vector(about)), head, useBytes = TRUE)
  }

  # As at R's own prompt, each visible value is printed.
  execute <- function(code, label, at) {
    parsed <- parse(text = code, srcfile = srcfilecopy(label, code), keep.source = TRUE, encoding = "UTF-8")
    for (i in seq_along(parsed)) {
      at(attr(parsed, "srcref")[[i]][1])
      result <- withVisible(eval(parsed[[i]], globalenv()))
      if (result$visible) print(result$value)
    }
    at(NULL)
  }

  serve <- function(request) {
    inside <- function(...) file.path(request, paste0(...))
    label <- lines_of(inside("label"))[1]
    line <- NULL
    options(device = function(...) grDevices::png(inside("plot%03d.png"), width = 800, height = 520, res = 100))
    tryCatch(
      {
        inputs <- lines_of(inside("inputs"))
        for (i in seq_along(inputs)) assign(inputs[i], load_frame(inside("in", i)), globalenv())
        execute(lines_of(inside("code")), label, function(n) line <<- n)
        outputs <- lines_of(inside("outputs"))
        for (i in seq_along(outputs)) save_frame(outputs[i], inside("out", i))
      },
      error = function(e) {
        text <- conditionMessage(e)
        call <- deparse(conditionCall(e))[1]
        if (!is.null(line)) {
          where <- if (call == "NULL" || startsWith(call, "eval(parsed")) "" else paste0(" in ", call)
          text <- paste0(label, ", line ", line, ": Error", where, ": ", text)
        }
        if (inherits(e, "packageNotFoundError")) text <- paste0(text, '\nTo install it, run in R: install.packages("', e$package, '")')
        writeLines(enc2utf8(text), inside("error"), useBytes = TRUE)
      }
    )
    grDevices::graphics.off()
    while (sink.number() > 0) sink()
    sink(type = "message")
  }

  marker <- commandArgs(trailingOnly = TRUE)[1]
  requests <- file("stdin", "r")
  while (length(request <- readLines(requests, 1)) > 0) {
    serve(request)
    for (stream in list(stdout(), stderr())) {
      cat(marker, file = stream)
      flush(stream)
    }
  }
}, envir = new.env(parent = baseenv()))
